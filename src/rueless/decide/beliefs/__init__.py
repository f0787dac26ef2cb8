"""What partial feedback has shown of each item's loss, and how sure that is."""
