"""Track the slot values of the skills that declare example dialogues, over several turns and across skills."""
