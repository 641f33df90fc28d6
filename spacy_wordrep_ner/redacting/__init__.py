"""Hiding what is private in texts and files, and putting it back."""
