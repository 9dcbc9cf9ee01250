"""What is known of decisions beyond their certificate: names, fresh rows and their record."""
