"""The Today page, and the pages for lists, notes, reminders, alarms and the trash."""
