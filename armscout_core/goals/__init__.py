"""Goals as senders give them, and the one result that each gets."""
