"""What is learnt from a fold's training rows before the search: encoding, relevance and copies."""
