"""CeyMo's matching rule and scores."""
