"""`faq explore`. Only `page` needs Bokeh."""
