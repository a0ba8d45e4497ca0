"""The batch methods applied to a source: `fitting.analyze`, then its `tables` and `report`."""
