"""Pictures that keep coming: from the live camera, or into a watched folder."""
