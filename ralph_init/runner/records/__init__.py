"""What the loop writes down or prints about its runs."""
