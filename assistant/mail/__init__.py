"""Reading an IMAP account and saving drafts in it. `service.MailService` is the entry point."""
