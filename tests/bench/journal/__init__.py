"""A journal that stands for a week of copying."""
