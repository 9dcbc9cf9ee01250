"""What follows a solve: which optimum to take, what it needs, and whether it is attained."""
