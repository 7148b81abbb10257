"""The methods that clients can call, one file for each subject."""
