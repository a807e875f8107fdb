"""The application shell around every page: the router, the menu, the sidebar and sharing."""
