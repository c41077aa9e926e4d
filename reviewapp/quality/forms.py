from django import forms


class ByHandForm(forms.Form):
    threshold = forms.FloatField(
        min_value=0, max_value=1, required=False, help_text="Left empty, each source earns its own."
    )
    learned = forms.BooleanField(
        required=False, label="Use reviewers' decisions to correct each confidence first"
    )


class DrawForm(forms.Form):
    size = forms.IntegerField(label="Documents", min_value=1, max_value=1000, initial=20)


class LimitForm(forms.Form):
    percent = forms.FloatField(label="Wrong answers that you can accept, in %", min_value=0.01, max_value=99)
