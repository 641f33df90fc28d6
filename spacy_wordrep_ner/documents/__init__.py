"""Reading the text of Word documents and PDFs."""
