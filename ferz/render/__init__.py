"""What people see: pictures of boards, pages, tables and the progress bar."""
