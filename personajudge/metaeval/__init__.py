"""Meta-evaluation: what checks a judge, and makes up for its errors."""
