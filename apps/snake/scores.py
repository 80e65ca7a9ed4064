"""Publishing a score. A game starts with a signed ticket, so the server knows how long it can have lasted."""

import unicodedata
import uuid
from datetime import datetime, timedelta

from django.core import signing
from django.db import IntegrityError, transaction

from apps.feedback.models import Answer
from apps.snake.models import Score
from apps.snake.rules import MOST_APPLES, least_seconds
from barnraise import limits
from barnraise.errors import Refusal

SALT = "barnraise.snake"
TICKET_LIFE = timedelta(hours=12)
# The game does not wait for its ticket.
TICKET_DELAY_SECONDS = 2


def issue_ticket(*, now: datetime) -> str:
    return signing.dumps([uuid.uuid4().hex, now.timestamp()], salt=SALT)


def publish_score(
    answer: Answer, *, ticket: str, name: str, apples: int, network: str, now: datetime
) -> Score:
    try:
        game, started = signing.loads(ticket, salt=SALT)
    except signing.BadSignature:
        raise Refusal("The server did not see this game start. Play another.") from None
    seconds = now.timestamp() - started
    if seconds > TICKET_LIFE.total_seconds():
        raise Refusal("This game started too long ago. Play another.")
    if not 0 < apples <= MOST_APPLES or least_seconds(apples) > seconds + TICKET_DELAY_SECONDS:
        raise Refusal("That score is not possible in the time that the game lasted.")
    if not name.isprintable() or not any(unicodedata.category(letter)[0] in "LNS" for letter in name):
        raise Refusal("A name needs a letter, a digit or a symbol, and no invisible characters.")
    recent = Score.objects.filter(network=network, published_at__gt=now - timedelta(hours=1))
    if recent.count() >= limits.SCORES_PER_NETWORK_HOUR:
        raise Refusal("Too many scores have come from your network. Try again in an hour.")
    if best := Score.objects.filter(answer=answer, apples__gte=apples).first():
        raise Refusal(f"Your best of {best.apples} stands. Beat it to publish again.")
    fields = {"game": game, "name": name, "apples": apples, "network": network, "published_at": now}
    try:
        with transaction.atomic():
            return Score.objects.update_or_create(answer=answer, defaults=fields)[0]
    except IntegrityError:
        raise Refusal("This game's score has been published already.") from None
