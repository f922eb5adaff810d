"""The user's actions, and the definitions from which menus, toolbar and shortcuts are built."""
