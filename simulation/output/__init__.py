"""What a run leaves for people: CSV `tables`, a `report`, a `verdict` and token `assignments`."""
