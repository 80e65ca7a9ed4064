from apps.volunteers.admin import invites, rules, sites, volunteers

__all__ = ["invites", "rules", "sites", "volunteers"]
