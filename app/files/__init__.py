"""Recordings, trajectory tables, rig profiles, exports and reports. No Qt."""
