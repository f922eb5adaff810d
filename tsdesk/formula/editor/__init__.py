"""Editor support for specs: validation, completion, help and term labels."""
