"""The English about alerts. It is made from facts, and nothing reads it back."""
