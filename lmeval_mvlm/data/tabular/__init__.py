"""Tables in files as people, spreadsheets and libraries save them."""
