"""The HTML pages, as Jinja templates."""
