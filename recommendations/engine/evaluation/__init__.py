"""The backtest: advise past terms again from what was known then, and compare with what students did."""
