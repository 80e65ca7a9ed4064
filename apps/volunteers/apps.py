from django.apps import AppConfig
from django.db.models.signals import post_migrate


class VolunteersConfig(AppConfig):
    name = "apps.volunteers"

    def ready(self) -> None:
        from apps.volunteers.browsers import add_default_rules

        post_migrate.connect(add_default_rules, sender=self)
