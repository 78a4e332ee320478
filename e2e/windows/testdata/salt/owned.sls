shop:
  user.present:
    - password: unused

C:\owned.txt:
  file.managed:
    - contents: x
    - win_owner: shop
