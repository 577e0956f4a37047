"""The explorer's page, made of Bokeh's widgets and served by Bokeh's server."""
