"""What one robots.txt file means. No I/O beyond reading the catalogue that ships with it."""
