"""Browse, edit and export lists, notes, reminders and alarms without a dialogue, as the window's pages do."""
