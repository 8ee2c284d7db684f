"""Training and scoring. It is handed dialogues, and does not import `convert`."""
