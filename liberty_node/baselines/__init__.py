"""What LIBERTY is compared with: other exploration bonuses, and a scripted controller."""
