"""From labelled examples, tables and features to the weights of a CRF."""
