"""Pictures that keep coming: from the live camera, a video or a watched folder."""
