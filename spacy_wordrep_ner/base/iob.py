"""spaCy's values of `token.ent_iob`. Those of tokens in an entity are odd."""

IOB_MISSING, IOB_INSIDE, IOB_OUTSIDE, IOB_BEGIN = range(4)
