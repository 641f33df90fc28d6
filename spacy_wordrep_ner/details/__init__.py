"""Finding dates, amounts, addresses, identifiers and contacts: what the model needs beside it."""
