"""The game's constants, which the page is given, and what they make impossible."""

COLUMNS = 24
ROWS = 16
LENGTH = 4
APPLES_A_LEVEL = 5
STEP_MS = [150, 135, 122, 110, 100, 91, 83, 76, 70, 65, 60]
APPLE_DISTANCE = 5

MOST_APPLES = COLUMNS * ROWS - LENGTH

FOR_THE_PAGE = {
    "columns": COLUMNS,
    "rows": ROWS,
    "length": LENGTH,
    "applesALevel": APPLES_A_LEVEL,
    "stepMs": STEP_MS,
    "appleDistance": APPLE_DISTANCE,
}


def least_seconds(apples: int) -> float:
    """No game can eat that many sooner: an apple appears some steps away for as long as there is room."""
    cells_near = 2 * APPLE_DISTANCE * (APPLE_DISTANCE - 1)
    total = 0
    for eaten in range(apples):
        steps = APPLE_DISTANCE if MOST_APPLES - eaten > cells_near else 1
        total += steps * STEP_MS[min(eaten // APPLES_A_LEVEL, len(STEP_MS) - 1)]
    return total / 1000
