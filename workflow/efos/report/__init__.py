"""Tables, figures and the page. Reads result files only."""
