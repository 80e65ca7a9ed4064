from django.apps import AppConfig


class BarnraiseConfig(AppConfig):
    name = "barnraise"

    def ready(self) -> None:
        # Here rather than in the package's __init__, which the command line's start would pay for.
        import barnraise.celery  # noqa: F401
