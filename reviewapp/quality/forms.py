from django import forms

from reviewapp.projects.forms import cleaned


class TargetForm(forms.Form):
    max_error = forms.FloatField(label="At most this % wrong", min_value=0.01, max_value=99, initial=2)
    confidence = forms.FloatField(label="With this % confidence", min_value=50, max_value=99.99, initial=95)

    def shares(self) -> tuple[float, float]:
        data = cleaned(self)
        return round(data["max_error"] / 100, 8), round(data["confidence"] / 100, 8)


class ByHandForm(forms.Form):
    threshold = forms.FloatField(min_value=0, max_value=1)
    learned = forms.BooleanField(
        required=False, label="Apply it to a confidence learned from the decisions so far"
    )


class DrawForm(forms.Form):
    size = forms.IntegerField(label="Documents", min_value=1, max_value=1000, initial=20)
