"""Why a span was found or missed, and what favours a label."""
