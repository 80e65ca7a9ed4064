from apps.volunteers.admin import people, rules, sites

__all__ = ["people", "rules", "sites"]
