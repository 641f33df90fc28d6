"""Reading, writing and scoring labelled text."""
