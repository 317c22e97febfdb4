"""Where iCalendar documents are read from and written to."""
