"""The task of labelling whole images: preparing, learning, scoring, explaining and saving."""
