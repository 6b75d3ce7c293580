"""What a user's marks do to the patches of every image, new ones included."""
