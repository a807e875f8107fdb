"""Session state, browser storage, the cache, jobs, and workarounds for Streamlit."""
