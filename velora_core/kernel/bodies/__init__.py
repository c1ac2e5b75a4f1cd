"""What every stage shares about bodies: waking, integration, and their order among threads."""
