from django.apps import AppConfig
from django.db.models.signals import post_migrate


class AccountsConfig(AppConfig):
    name = "apps.accounts"
    verbose_name = "API access"

    def ready(self) -> None:
        from apps.accounts.roles import create_roles

        post_migrate.connect(create_roles, sender=self)
